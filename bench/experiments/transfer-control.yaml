# The tasks of transfer-library.yaml, with the library that the designer was trained on.
data: [gsm8k, mbpp, squad_v2]
limit: 30
policy: [runs/mix]
baseline: [direct, cot]
