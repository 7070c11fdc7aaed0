# Every method gets these tasks and this budget: canvas optimize --config THIS_FILE --out runs/adas
method: adas
data: starter
validation-tasks: 45
budget: 250000
