# The headline run. It sees each task four times, so later steps are mostly served by the cache.
data: [gsm8k:train, mbpp:train, squad_v2:train]
limit: 72
steps: 96
tasks: 9
eval-tasks: 0
