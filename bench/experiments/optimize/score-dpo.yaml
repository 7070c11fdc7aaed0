# Every method gets these tasks and this budget: canvas optimize --config THIS_FILE --out runs/score-dpo
method: score-dpo
data: starter
validation-tasks: 45
budget: 250000
