# Pop songs to guitar: by LoRA, which the thesis does not try, on the schedule of its partial run. For its five folds, add --folds 5.
name: pop2guitar-lora
card: ../model_cards/pop2guitar.md
model_type: pop2piano
model: sweetcocoa/pop2piano
strategy: lora
dataset: data/pop2guitar
epochs: 1000
eval_steps: 50
learning_rate: 1.0e-3
min_learning_rate: 1.0e-3
output_dir: runs/pop2guitar-lora
optimizer: adafactor
warmup_steps: 0
max_grad_norm: 0
batch_size: 8
seed: 3407
