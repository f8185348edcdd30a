"""A person at the desk: one connection, its cookies, and a passkey in software."""

from __future__ import annotations

import base64
import hashlib
import html
import http.client
import json
import re
import struct
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

# Only the `Host` header says this. Each connection is to the loopback address, as a proxy's would be.
HOST = "sign.example.com"
ORIGIN = f"https://{HOST}"
KEY_TYPE = "sk-ecdsa-sha2-nistp256@openssh.com"
PRESENT_AND_VERIFIED = b"\x05"


class Refused(Exception):
    """The desk did not do what was asked."""


class Passkey:
    def __init__(self, seed: str) -> None:
        self.secret = ec.derive_private_key(int.from_bytes(hashlib.sha224(seed.encode()).digest()), ec.SECP256R1())

    def public_key(self) -> str:
        point = self.secret.public_key().public_bytes(serialization.Encoding.X962,
                                                      serialization.PublicFormat.UncompressedPoint)
        parts = (KEY_TYPE.encode(), b"nistp256", point, HOST.encode())
        return f"{KEY_TYPE} {base64.b64encode(b''.join(struct.pack('>I', len(it)) + it for it in parts)).decode()}"

    def answer(self, challenge: str) -> str:
        client = f'{{"type":"webauthn.get","challenge":"{challenge}","origin":"{ORIGIN}","crossOrigin":false}}'.encode()
        authenticator = hashlib.sha256(HOST.encode()).digest() + PRESENT_AND_VERIFIED + bytes(4)
        signature = self.secret.sign(authenticator + hashlib.sha256(client).digest(), ec.ECDSA(hashes.SHA256()))
        parts = {"credential": b"id", "authenticatorData": authenticator, "clientData": client, "signature": signature}
        return json.dumps({name: base64.urlsafe_b64encode(it).decode().rstrip("=") for name, it in parts.items()})


@dataclass
class Form:
    action: str
    fields: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def to_approve(page: str) -> Form:
        found = re.search(r'action="([^"]*/approve[^"]*)".*?name="subject" value="(\w+)"', page, re.DOTALL)
        if not found:
            raise Refused(f"the page offers no signature: {page[-1500:]}")
        return Form(html.unescape(found[1]), {"subject": found[2]})


class Browser:
    def __init__(self, port: int, address: str, passkey: Passkey) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.address, self.passkey = address, passkey
        self.cookies: dict[str, str] = {}

    def get(self, path: str) -> str:
        return self.request("GET", path).decode()

    def post(self, form: Form) -> Any:
        return json.loads(self.request("POST", form.action, urlencode(form.fields).encode()))

    def answered(self, form: Form, first: Any) -> Form:
        """The form as it is sent the second time."""
        answer = {"answer": self.passkey.answer(first["get"]["challenge"]), "ticket": first["get"]["ticket"]}
        return Form(form.action, form.fields | answer)

    def log_in(self) -> None:
        self.post(self.answered(Form("/login"), self.post(Form("/login"))))

    def request(self, method: str, path: str, body: bytes | None = None) -> bytes:
        headers = {"Host": HOST, "Origin": ORIGIN, "X-Forwarded-For": self.address,
                   "Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())}
        self.connection.request(method, path, body, headers)
        reply = self.connection.getresponse()
        content = reply.read()
        for line in reply.headers.get_all("Set-Cookie", []):
            name, _, value = line.split(";")[0].partition("=")
            self.cookies[name] = value
        if reply.status != 200:
            raise Refused(f"{method} {path}: {reply.status} {content[-600:].decode(errors='replace')}")
        return content
