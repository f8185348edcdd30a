#!/bin/sh
# A scripted adapter. Its Nth build first runs ~/build-N if there is one, and its Nth review ~/review-N.
set -eu
request=$(cat)
field() { printf '%s' "$request" | grep -o "\"$1\":\"[^\"]*" | sed -n '1s/.*"//p'; }
action=$(field action)
if [ "$action" = describe ]; then
    echo "{\"protocol\": 1, \"name\": \"scripted\", \"build\": true, \"review\": true, \"isolated_review\": ${1:-true}}"
    exit
fi
cd "$(field root)"
echo "$action" >>"$HOME/calls"
call=$action-$(grep -c "$action" "$HOME/calls")
printf '%s' "$request" >"$HOME/$call.json"
outcome='done' session=$call verdict='PASS. src/reset.py:2' finding=''
if [ "$action" = build ]; then
    mkdir -p src
    printf 'def reset():\n    return 410 # %s\n' "$call" >src/reset.py
fi
if [ -f "$HOME/$call" ]; then
    # shellcheck source=/dev/null
    . "$HOME/$call" >&2
fi
review="---\\nsubject: $(field subject)\\nreviewer: agent\\nisolated: true\\n---\\n## Criteria\\n"
review="$review- AC-AUTH-7KQ2M-001: PASS. src/reset.py:1\\n- AC-AUTH-7KQ2M-002: $verdict\\n"
review="$review- AC-AUTH-7KQ2M-003: PASS. The link shows at 360 pixels.\\n## Findings\\n$finding\\n"
printf '{"protocol": 1, "outcome": "%s", "message": "Which mailer?", "session": "%s", "review": "%s"}\n' \
    "$outcome" "$session" "$review"
