# Every construct, with an end that does not depend on the order of events.
setup: touch prepared
check: test -f prepared && test ! -f bad
repos: { other: ../other }
agents:
  actor: { command: sh "$ACTOR" }
agent: actor
tasks:
  list: { value: '["a", "b"]' }
  each:
    needs: list
    forEach: tasks.list.result
    do: { prompt: "Write ${{ item }}" }
  sum:
    needs: each
    reduce: tasks.each.result
    do: { run: sh "$ACTOR" }
  both:
    parallel:
      left: { prompt: Share }
      right: { prompt: Share }
  broken: { prompt: Break the check }
  rounds:
    loop:
      step: { prompt: Write }
    rounds: 2
  quickest:
    race:
      one: { prompt: Compete }
      two: { prompt: Compete }
  best:
    tournament:
      one: { prompt: Write }
      two: { prompt: Write }
    judge: { value: two }
  inner:
    plan:
      tasks:
        step: { prompt: Write }
  planned:
    planner: { prompt: Plan }
  whole:
    atomic: true
    tasks:
      part: { prompt: Write }
  boss: { prompt: Delegate, tools: spawn }
  draft: { prompt: Draft }
  review: { needs: draft, run: sh "$ACTOR" && test -f redone, readonly: true, sendBack: draft }
  passes: { needs: review, gate: tasks.review.status == "done" }
  question: { waitsFor: "earlier#first", ask: Go on? }
  never: { if: "false", prompt: Write }
  approved: { needs: [question, never], join: any, approval: Sure?, prompt: Write }
  ahead: { needs: [approved, broken], red: true, prompt: Write }
  proven: { needs: ahead, checkpoint: true }
  elsewhere:
    repo: { name: other, branch: work }
    parallel:
      step: { prompt: Write }
