# The headline run. The tasks come round again from step 37, so later steps are mostly served by the cache.
data: [gsm8k:train, mbpp:train, squad_v2:train]
limit: 72
steps: 120
tasks: 6
group: 6
lr: 3.0e-4
eval-tasks: 0
