# Every method gets these tasks and this budget: canvas optimize --config THIS_FILE --out runs/procedural
method: procedural
policy: runs/starter/warm-start # the designer before GRPO, which the graph advises
data: starter
validation-tasks: 45
budget: 250000
