# A small Pop2Piano model, trained for minutes on open pairs. It is for benchmarks that need trained weights,
# and is far too short a run to make music.
model_type: pop2piano
dataset: data/open-piano
output_dir: runs/song2piano-trial
config:
  d_model: 128
  d_kv: 32
  d_ff: 256
  num_layers: 2
  num_heads: 4
  vocab_size: 240
  dropout_rate: 0.0
optimizer: muon
learning_rate: 0.004
min_learning_rate: 0.0001
warmup_steps: 20
max_grad_norm: 1.0
max_steps: 600
eval_steps: 200
eval_examples: 32
