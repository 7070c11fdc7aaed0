# The one evaluation of the mix's designer on test tasks. The workflow is the best of ceiling.yaml's.
data: [gsm8k, mbpp, squad_v2, humaneval]
limit: 200
policy: [runs/mix, runs/mix/warm-start]
workflow: [Custom -> (Revise -> Test) * 6 -> Format]
baseline: [direct, cot, self-consistency]
