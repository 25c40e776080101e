# Greek songs to piano: by LoRA, which the thesis does not try, on the schedule of its partial run.
name: greek2piano-lora
card: ../model_cards/greek2piano.md
model_type: pop2piano
model: sweetcocoa/pop2piano
strategy: lora
dataset: data/greeksong2piano
epochs: 200
learning_rate: 1.0e-3
min_learning_rate: 1.0e-3
output_dir: runs/greek2piano-lora
optimizer: adafactor
warmup_steps: 0
max_grad_norm: 0
batch_size: 8
seed: 3407
