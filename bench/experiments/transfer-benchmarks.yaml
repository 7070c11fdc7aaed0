# The mix's designer on the benchmarks that it was not trained or tested on.
# DS-1000 needs numpy, pandas and pyyaml in the python3 on PATH.
data: [math, aime2025, mathqa, hotpotqa, triviaqa, nq_open, apps, ds1000]
limit: 30
policy: [runs/mix]
baseline: [direct, cot]
