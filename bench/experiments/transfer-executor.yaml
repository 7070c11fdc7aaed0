# The mix's designer with a larger executor than it was trained with.
executor: hf:HuggingFaceTB/SmolLM2-1.7B-Instruct
data: [gsm8k, humaneval]
limit: 64
policy: [runs/mix]
baseline: [direct, cot]
