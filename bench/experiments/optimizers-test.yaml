# What the optimizers' policies are scored on, beside GRPO's.
data: [starter:test]
limit: 150
baseline: [direct, cot, self-consistency]
self-consistency-tokens: 600
