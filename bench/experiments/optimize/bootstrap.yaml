# Every method gets these tasks and this budget: canvas optimize --config THIS_FILE --out runs/bootstrap
method: bootstrap
data: starter
validation-tasks: 45
budget: 250000
