#!/bin/sh
# Checks this audit pack with ssh-keygen, sha256sum, base64 and the POSIX tools:
#
#     sh verify.sh [PIN]
#
# PIN is the SHA-256 of a version of the policy. Get it by another route than the pack: without it, the pack is only
# checked against itself. Exit codes: 0 sound, 1 not sound, 2 ssh-keygen cannot tell: there are records that only the
# forge vouches for, or no signed record at all.
#
# It shows who signed each record. Whether a step had the signatures that it needed is for `countersign history`.
# Every key comes from the policies that the pin vouches for. The pack's other files are only compared with them.
set -eu
export LC_ALL=C
cd "$(dirname "$0")"
pin=$(printf %s "${1:-}" | tr A-F a-f)
work=$(mktemp -d)
# Whatever stops the script before its verdict leaves this as the exit code.
status=1
trap 'rm -r "$work"; exit "$status"' EXIT
faults=0
tab=$(printf '\t')

bad() {
    printf 'BAD %s\n' "$*"
    faults=$((faults + 1))
}

stop_if_bad() {
    [ "$faults" != 0 ] || return 0
    echo "NOT SOUND. Faults: $faults"
    exit
}

digest() { sha256sum <"$1" | cut -c1-64; }

count() { wc -l | tr -d ' '; }

# Reads a policy by TOML's grammar, so that no comment or string can pass for a setting. Prints these lines, or fails:
#     previous DIGEST    threshold NUMBER    revoked FINGERPRINT    spared FINGERPRINT    signer|admin WHO TYPE KEY
#     passkeys ROLE
read_policy() {
    tr -d '\r' <"$1" | awk -v q="'" '
        function take(pattern) {
            sub(/^([ \t\n]|#[^\n]*)+/, "", text)
            if (!match(text, "^(" pattern ")")) return 0
            taken = substr(text, 1, RLENGTH)
            text = substr(text, RLENGTH + 1)
            return 1
        }
        function unquote(marks) {
            taken = substr(taken, marks + 1, length(taken) - 2 * marks)
            return 1
        }
        function string() {
            if (take("\"\"\"(\"?\"?([^\"\\\\]|\\\\.))*\"\"\"+|" q q q "(" q "?" q "?[^" q "])*" q q q "+")) return unquote(3)
            return take("\"([^\"\\\\]|\\\\.)*\"|" q "[^" q "]*" q) && unquote(1)
        }
        function name(    path) {
            do {
                if (!(string() || take("[A-Za-z0-9_-]+")) || index(taken, "\\")) exit 1
                path = path "." taken
            } while (take("[.]"))
            return path
        }
        function pair(table,    path) {
            path = table name()
            if (!take("=")) exit 1
            value(path)
        }
        function value(path) {
            if (take("\\[")) {
                for (; !take("]"); take(",")) value(path)
            } else if (take("[{]")) {
                entry += (path == ".signers")
                for (; !take("[}]"); take(",")) pair(path)
            } else if (string() || take("[^]},#\n]+")) {
                setting(path, taken)
            } else exit 1
        }
        function setting(path, content,    word) {
            split(content, word, " ")
            if (path == ".previous") say("previous " tolower(word[1]))
            if (path == ".thresholds.policy") say("threshold " word[1])
            if (path == ".revoked_keys") say("revoked " word[1])
            if (path == ".good_until.key") say("spared " word[1])
            if (path == ".passkeys.roles") say("passkeys " tolower(word[1]))
            if (path == ".signers.identity") identity[entry] = tolower(word[1])
            if (path == ".signers.roles" && tolower(content) == "admin") is_admin[entry] = 1
            if (path ~ /^\.signers(\.retired_keys)?\.public_key$/) holder[word[1] " " word[2]] = entry
        }
        # An escape is not decoded, so it is refused.
        function say(line) {
            if (line ~ /[\\\n]/) exit 1
            print line
        }
        { text = text $0 "\n" }
        END {
            if (index(text, "\357\273\277") == 1) text = substr(text, 4)
            for (;;) {
                if (take("\\[\\[?")) {
                    table = name()
                    entry += (table == ".signers")
                    if (!take("]]?")) exit 1
                } else if (text == "") break
                else pair(table)
            }
            for (key in holder) {
                say("signer " identity[holder[key]] " " key)
                if (is_admin[holder[key]]) say("admin " identity[holder[key]] " " key)
            }
        }'
}

# What follows the word $1 in each of those lines, in the file $2.
facts() { sed -n "s/^$1 //p" "$2"; }

# Turns lines of WHO TYPE KEY into allowed signers, less the keys whose fingerprints are in the file $1.
allow() {
    sort -u | while read -r holder key; do
        fingerprint=$(printf '%s\n' "$key" | ssh-keygen -l -f - | cut -d' ' -f2)
        grep -qxF "$fingerprint" "$1" || printf '%s namespaces="countersign" %s\n' "$holder" "$key"
    done
}

# The first string with the name $1 in the file $2. JSON escapes the quotes in a string, so none can hold a false one.
field() {
    awk -v start="\"$1\":\"" '(at = index($0, start)) {
        rest = substr($0, at + length(start))
        print substr(rest, 1, index(rest, "\"") - 1)
        exit
    }' "$2"
}

# Unpacks the envelope $1, and sets id, type and who.
unpack() {
    printf '%s\n' "$1" >"$work/envelope"
    field payload "$work/envelope" | base64 -d >"$work/payload" || :
    field sig "$work/envelope" | base64 -d >"$work/signature" || :
    id=$(digest "$work/payload")
    type=$(field predicateType "$work/payload")
    who=$(field collector "$work/payload")
    [ -n "$who" ] || who=$(field identity "$work/payload")
}

# Whether the unpacked envelope was signed by the identity that it names, with a key in the file $1.
is_signed() {
    size=$(wc -c <"$work/payload" | tr -d ' ')
    { printf 'DSSEv1 28 application/vnd.in-toto+json %s ' "$size" && cat "$work/payload"; } |
        ssh-keygen -Y verify -f "$1" -n countersign -I "$who" -s "$work/signature" >/dev/null 2>&1
}

# Whether the key of type $1 and text $2 is a passkey: an sk- key whose last field, at a fixed place, is not ssh:...
is_passkey() {
    case $1 in
    sk-ecdsa-*) place=124 ;;
    sk-*) place=71 ;;
    *) return 1 ;;
    esac
    ! printf '%s\n' "$2" | base64 -d | tail -c "+$place" | grep -q '^ssh:'
}

# The admins of the version that was read last, as WHO TYPE KEY. A passkey counts only if that version says so.
admins() {
    facts admin "$work/policy" | while read -r holder kind key; do
        if grep -qx 'passkeys admin' "$work/policy" || ! is_passkey "$kind" "$key"; then
            printf '%s %s %s\n' "$holder" "$kind" "$key"
        fi
    done
}

# Whether enough admins of the version that was read last signed the version $1.
has_quorum() {
    admins | allow "$work/revoked" >"$work/admins"
    : >"$work/signed"
    while IFS= read -r line || [ -n "$line" ]; do
        unpack "$line"
        said="$type $(field previous "$work/payload") $(field version "$work/payload")"
        if [ "$said" = "urn:countersign:policy-approval:v1 $previous $1" ] && is_signed "$work/admins"; then
            printf 'ok %s %s %s\n' "$who" "$type" "$id"
            printf '%s\n' "$who" >>"$work/signed"
        else
            bad "$who $type $id: no admin of the version before signed it"
        fi
    done <"policies/$1.intoto.jsonl"
    needed=$(facts threshold "$work/policy")
    [ "$(sort -u "$work/signed" | count)" -ge "${needed:-1}" ]
}

# 1. The pack is whole, and no file has changed since the export.
for file in allowed_signers commits.tsv history.csv index.tsv policies/versions.txt records.intoto.jsonl report.html verify.sh; do
    cut -c67- pack.sha256 | grep -qxF "$file" || bad "$file: pack.sha256 does not list it"
done
sha256sum -c pack.sha256 >"$work/sums" 2>&1 || bad "$(grep -v ': OK$' "$work/sums")"
stop_if_bad

# 2. The versions are one chain, with the pin in it. Each up to the pin is named by the next, and each later one is signed.
previous=
is_past_pin=
for list in enrolled revoked outright; do : >"$work/$list"; done
while read -r version || [ -n "$version" ]; do
    if [ "$(digest "policies/$version.toml")" != "$version" ] || [ -z "$version" ]; then
        bad "policy $version: it is missing, or its content has another digest"
    elif ! read_policy "policies/$version.toml" >"$work/next"; then
        bad "policy $version: this script cannot read it"
    elif [ -n "$previous" ] && [ "$(facts previous "$work/next")" != "$previous" ]; then
        bad "policy $version: it does not follow $previous"
    elif [ -n "$previous" ] && [ ! -f "policies/$version.intoto.jsonl" ]; then
        bad "policy $version: its signatures are missing"
    elif [ -n "$previous" ] && ! has_quorum "$version" && [ -n "$is_past_pin" ]; then
        bad "policy $version: too few signed it"
    fi
    stop_if_bad
    mv "$work/next" "$work/policy"
    facts signer "$work/policy" >>"$work/enrolled"
    facts revoked "$work/policy" >>"$work/revoked"
    facts spared "$work/policy" | sort -u >"$work/spared"
    facts revoked "$work/policy" | sort -u | comm -23 - "$work/spared" >>"$work/outright"
    [ "$version" != "$pin" ] || is_past_pin=yes
    previous=$version
done <policies/versions.txt
[ -n "$previous" ] || bad "there is no policy in this pack"
[ -z "$pin" ] || [ -n "$is_past_pin" ] || bad "the pin $pin is no version in this pack"
stop_if_bad

# 3. The signers are those of any version, less the keys that were revoked outright. allowed_signers adds none.
allow "$work/outright" <"$work/enrolled" | sort -u >"$work/signers"
grep -v '^#' allowed_signers | sort -u | comm -23 - "$work/signers" >"$work/strangers"
while read -r signer _; do
    bad "$signer: no policy in this pack enrolls that key, or one revokes it"
done <"$work/strangers"

# 4. Each record was signed by the identity that it names, or else is a review or the forge's word.
sed 1d index.tsv | cut -f2-5 | sed "/^-$tab-$tab-$tab-\$/d" | sort -u >"$work/indexed"
for list in present cited reviews good; do : >"$work/$list"; done
while IFS= read -r line || [ -n "$line" ]; do
    unpack "$line"
    case $type in
    urn:countersign:approval:v1) kind=$(field phase "$work/payload") ;;
    https://slsa.dev/verification_summary/v1) kind=receipt ;;
    *) kind=${type#urn:countersign:} && kind=${kind%:v1} ;;
    esac
    row="$(field delivery "$work/payload")$tab$kind$tab$id$tab"
    if [ "$type" = urn:countersign:review:v1 ]; then
        who=-
        echo "$id" >>"$work/reviews"
    elif [ ! -s "$work/signature" ] && grep -qxF -e "$row(forge)" "$work/indexed"; then
        who='(forge)'
    elif is_signed "$work/signers"; then
        printf 'ok %s %s %s\n' "$who" "$type" "$id"
        echo "$id" >>"$work/good"
        [ "$kind" != acceptance ] || field review "$work/payload" >>"$work/cited"
    else
        bad "$who $type $id: it has no good signature by an allowed signer"
    fi
    printf '%s%s\n' "$row" "$who" >>"$work/present"
done <records.intoto.jsonl
for list in present cited reviews good; do sort -u -o "$work/$list" "$work/$list"; done

# 5. The index gives each record the delivery, kind and signer that the record itself has, and names no other.
comm -23 "$work/present" "$work/indexed" >"$work/rows"
while read -r delivery kind id who; do
    bad "$id: the index does not list it as the $kind of $delivery, by $who"
done <"$work/rows"
comm -13 "$work/present" "$work/indexed" | sed "/$tab(forge)\$/d" >"$work/rows"
while read -r delivery kind id who; do
    bad "$id: the record is missing, or is not the $kind of $delivery, by $who"
done <"$work/rows"

# 6. A review is unsigned: an acceptance signs over it.
comm -12 "$work/reviews" "$work/cited" | sed 's/^/ok unsigned urn:countersign:review:v1 /'
comm -23 "$work/reviews" "$work/cited" | sed 's/^/note: no signed record in this pack names the review /'
comm -13 "$work/reviews" "$work/cited" >"$work/rows"
while read -r id; do
    bad "$id: the record is missing, and an acceptance names it as its review"
done <"$work/rows"

# 7. The tables agree on the steps, and what they show as verified or ratified has records. No column that is read here
# can hold a comma.
tr -d '"' <history.csv | awk -F, -v tab="$tab" '
    FNR == 1 { next }
    FILENAME == "index.tsv" {
        split($0, cell, tab)
        outcome[cell[1]] = cell[7]
        if (cell[3] != "review" && cell[3] != "withdrawal" && cell[3] != "objection") backed[cell[1], cell[2]] = 1
        if (cell[3] == "ratification") ratified[cell[1]] = 1
        next
    }
    FILENAME == "commits.tsv" {
        split($0, cell, tab)
        if (!(cell[2] in outcome)) print cell[2] ": commits.tsv has this step, and the index has not"
        next
    }
    !($1 in outcome) { print $1 ": history.csv has this step, and the index has not"; next }
    $6 == "verified" && $7 != "" && !(($1, $7) in backed) { print $1 ": " $7 " is shown as verified, and has no record" }
    $6 == "ratified" && $5 != "promotion" && !($1 in ratified) { print $1 ": it is shown as ratified, and has no ratification" }
' index.tsv commits.tsv - | sort -u >"$work/rows"
while read -r fault; do
    bad "$fault"
done <"$work/rows"
stop_if_bad

sed -n "s/$tab(forge)\$//p" "$work/indexed" | cut -f3 | sort -u >"$work/forge"
sed 's/.*/UNCHECKED &: only the forge vouches for it/' "$work/forge"
echo "note: the newest policy in this pack is $previous"
echo "note: the SHA-256 of pack.sha256 is $(digest pack.sha256). Compare it with the one that the export printed"
echo "note: nobody signed report.html, history.csv, commits.tsv, or the commits and outcomes in index.tsv"
[ -n "$pin" ] || echo "note: no pin was given, so nothing shows that these policies are the organisation's"
good=$(count <"$work/good")
unchecked=$(count <"$work/forge")
status=2
if [ "$good" = 0 ]; then
    echo "NOTHING SHOWN. No record in this pack has a signature to check. Unchecked: $unchecked"
    exit
fi
echo "SOUND. Records with a good signature: $good. Reviews: $(count <"$work/reviews"). Unchecked: $unchecked"
[ "$unchecked" != 0 ] || status=0
