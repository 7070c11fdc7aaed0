# FlowSteer's settings for a Qwen3-8B designer, on two 80 GB GPUs.
# NOT RUN: the tests load this file and play its rollouts with a stand-in for the GPU
# engine, but it has never trained a model. docs/trainers.md has the commands, and
# says where it departs from the paper.
hydra:
  searchpath: [pkg://verl.trainer.config]
defaults: [ppo_trainer, _self_]

algorithm:
  adv_estimator: grpo

data:
  train_files: train.parquet
  val_files: validation.parquet
  train_batch_size: 6
  max_prompt_length: 1024
  max_response_length: 15360 # the rest of a 16,384-token context
  val_max_samples: 128
  seed: 42

actor_rollout_ref:
  model:
    path: Qwen/Qwen3-8B
    lora_rank: 64
    lora_alpha: 64
    target_modules: [q_proj, k_proj, v_proj, o_proj]
  actor:
    ppo_mini_batch_size: 6 # one update a step
    use_dynamic_bsz: true
    ppo_max_token_len_per_gpu: 16384
    loss_agg_mode: seq-mean-token-mean
    clip_ratio: 0.2
    use_kl_loss: true
    kl_loss_coef: 0.005
    entropy_coeff: 0.005
    optim:
      lr: 1.0e-5
      weight_decay: 0.01
      clip_grad: 1.0
      lr_warmup_steps: 10
      lr_scheduler_type: cosine
  rollout:
    name: vllm
    n: 6 # 36 episodes a step
    temperature: 0.6
    load_format: safetensors
    tensor_model_parallel_size: 1
    max_model_len: 16384
    agent:
      num_workers: 2
      agent_loop_config_path: agent_loop.yaml

trainer:
  project_name: canvas
  experiment_name: qwen3_8b
  logger: [console]
  nnodes: 1
  n_gpus_per_node: 2
  total_training_steps: 300
  save_freq: 10
  test_freq: 50
