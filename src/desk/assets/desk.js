// Sends a form, does what the desk's answer says, and sends it again with the result. It decides nothing.

const decode = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
const encode = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
const words = document.body.dataset;

async function sign({ challenge, credential }) {
  const allowCredentials = credential ? [{ type: "public-key", id: decode(credential) }] : [];
  const publicKey = { challenge: decode(challenge), allowCredentials, userVerification: "required", timeout: 300000 };
  const { rawId, response } = await navigator.credentials.get({ publicKey });
  return JSON.stringify({
    credential: encode(rawId),
    authenticatorData: encode(response.authenticatorData),
    clientData: encode(response.clientDataJSON),
    signature: encode(response.signature),
  });
}

// OpenSSH has an encoding for ES256 alone. The challenge is unused: a trial signature proves the key.
async function create({ user, name, displayName, exclude, attachment }) {
  const publicKey = {
    rp: { name: "Countersign" },
    user: { id: decode(user), name, displayName },
    challenge: crypto.getRandomValues(new Uint8Array(32)),
    pubKeyCredParams: [{ type: "public-key", alg: -7 }],
    excludeCredentials: exclude ? [{ type: "public-key", id: decode(exclude) }] : [],
    authenticatorSelection: {
      authenticatorAttachment: attachment ?? undefined,
      residentKey: "required",
      requireResidentKey: true,
      userVerification: "required",
    },
    timeout: 300000,
  };
  const { rawId, response } = await navigator.credentials.create({ publicKey });
  return JSON.stringify({ credential: encode(rawId), publicKey: encode(response.getPublicKey()) });
}

async function send(form, fields) {
  try {
    const reply = await fetch(form.getAttribute("action"), { method: "POST", body: fields });
    const isJson = reply.headers.get("Content-Type") === "application/json";
    return isJson ? await reply.json() : { problems: [words.offline, `${reply.status} ${reply.statusText}`] };
  } catch {
    return { problems: [words.offline] };
  }
}

// Returns the problems, if there are any.
async function run(form) {
  const fields = new URLSearchParams(new FormData(form));
  if (form.dataset.fragment) fields.set(form.dataset.fragment, location.hash.slice(1));
  for (;;) {
    const next = await send(form, fields);
    if (next.problems) return next.problems;
    // To go to the same address, if it has a fragment, would load nothing.
    if (next.go && new URL(next.go, location).href === location.href) return location.reload();
    // A page that sends itself is left out of the history, or the back button would lead forward again.
    if (next.go && "atOnce" in form.dataset) return location.replace(next.go);
    if ("go" in next) return next.go ? location.assign(next.go) : location.reload();
    if (!window.PublicKeyCredential) return [words.unsupported];
    try {
      fields.set("answer", await (next.create ? create(next.create) : sign(next.get)));
      fields.set("ticket", (next.create ?? next.get).ticket);
    } catch (error) {
      if (!next.create) return [words.cancelled];
      return [error.name === "InvalidStateError" ? words.duplicate : words.notMade];
    }
  }
}

function report(form, problems) {
  const box = Object.assign(document.createElement("div"), { className: "problems banner bad", tabIndex: -1 });
  box.setAttribute("role", "alert");
  box.append(...problems.map((text) => Object.assign(document.createElement("p"), { textContent: text })));
  form.append(box);
  box.focus();
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.querySelector(".problems")?.remove();
  form.ariaBusy = "true";
  const problems = await run(form);
  form.ariaBusy = "false";
  if (problems) report(form, problems);
});

// A link that is pasted over another changes only the fragment.
const sendAtOnce = () => document.querySelector(":target") ?? document.querySelector("form[data-at-once]")?.requestSubmit();
addEventListener("hashchange", sendAtOnce);
sendAtOnce();
