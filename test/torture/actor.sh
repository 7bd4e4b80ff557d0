# Plays every agent and command of the plan. Doing a task again, from any point, comes to the same files.
echo "$SLIPWAY_TASK $SLIPWAY_ATTEMPT" >> "$STARTS"
prompt=$(cat)
# Its supervisor was killed before it wrote the prompt.
[ -z "$SLIPWAY_AGENT" ] || [ -n "$prompt" ] || exit 1
own=$(echo "$SLIPWAY_TASK" | tr -c 'a-z0-9\n' -)

case $prompt in
  Plan*)
    printf '```yaml\ntasks: { step: { prompt: Write } }\n```\n'
    ;;
  Share*)
    lines=$({ grep '^both' shared; echo "$own"; } 2> /dev/null | sort -u)
    echo "$lines" > "$TMPDIR/shared" && mv "$TMPDIR/shared" shared
    ;;
  Break*'Repair needed'*) rm -f bad && touch mended ;;
  Break*) touch bad ;;
  Compete*) touch won ;;
  Delegate*'Your sub-tasks'*) touch "$own" ;;
  Delegate*) "$SLIPWAY_TOOL" spawn Write ;;
  Draft*'Sent back'*) touch redone ;;
  *) echo "$SLIPWAY_TASK" > "$own" ;;
esac
