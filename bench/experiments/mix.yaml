# The headline experiment in docs/results.md: canvas train --config THIS_FILE
data: [gsm8k:train, mbpp:train, squad_v2:train]
steps: 80
tasks: 6
group: 6
eval-tasks: 0
out: runs/mix
