# FlowSteer's published settings and data mix. docs/differences.md lists what still differs.
#   OPENAI_BASE_URL=http://HOST:8000/v1 canvas train --config bench/experiments/paper.yaml --token-cap none
designer: Qwen/Qwen3-8B
executor: openai:openai/gpt-oss-120b
max-tokens: 4096
data: [gsm8k:train, math:train, hotpotqa:train, squad_v2:train, mbpp:train]
limit: 2560
seed: 42

rules: paper
max-turns: 20
no-action-mask: true
think-tokens: 256
prompt-tokens: 256
temperature: 0.6

warm-steps: 0
steps: 300
tasks: 6
group: 6
loss: grpo
beta: 0.005
entropy: 0.005
imitation: 0
focus: 0
lr: 1.0e-5
lr-warmup: 10
momentum: 0.9
weight-decay: 0.01
max-grad-norm: 1
lora-rank: 64
lora-alpha: 64
