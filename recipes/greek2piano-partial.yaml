# Greek songs to piano: section 6.1.3 of the cover thesis.
name: greek2piano-partial
card: ../model_cards/greek2piano.md
model_type: pop2piano
model: sweetcocoa/pop2piano
strategy: partial
dataset: data/greeksong2piano
epochs: 200
learning_rate: 1.0e-3
min_learning_rate: 1.0e-3
output_dir: runs/greek2piano-partial
optimizer: adafactor
warmup_steps: 0
max_grad_norm: 0
batch_size: 8
seed: 3407
