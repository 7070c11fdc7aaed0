# The short run that each ablation changes by one flag; `run` lists them.
data: [starter]
warm-steps: 40
steps: 30
eval-tasks: 0
