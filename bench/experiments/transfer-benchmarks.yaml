# The mix's designer on the benchmarks that it was not trained or tested on.
data: [math, aime2025, mathqa, hotpotqa, triviaqa, nq_open, apps, ds1000]
limit: 30
policy: [runs/mix]
baseline: [direct, cot]
