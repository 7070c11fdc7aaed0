# What the ablations' designers are scored on.
data: [starter:test]
limit: 90
baseline: [direct, cot]
