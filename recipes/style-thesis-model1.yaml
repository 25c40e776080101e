# Model 1 of the style-transfer thesis at full size (its table A.2). The dataset has a subfolder an arranger.
model_type: arranger-decoder
output_dir: runs/style-thesis-model1
config:
  vocabulary: thesis
  style_every_bar: false
  use_chords: true
  max_rows: 1024
  hidden_size: 512
  num_hidden_layers: 12
  num_attention_heads: 8
  intermediate_size: 2048
  head_size: 512
  dropout: 0.1
generation:
  temperature: 1.2
  top_p: 0.9
augmentation:
  transpose: 6
optimizer: adam
learning_rate: 1.0e-4
min_learning_rate: 5.0e-6
warmup_steps: 200
decay_steps: 500000
max_grad_norm: 0.5
batch_size: 4
max_steps: 278250  # 1,000 epochs of the thesis's 1,113 pieces
eval_steps: 1000
