# Pop songs to guitar: section 6.2.3 of the cover thesis. For its five folds, add --folds 5.
name: pop2guitar-full
card: ../model_cards/pop2guitar.md
model_type: pop2piano
model: sweetcocoa/pop2piano
strategy: full
dataset: data/pop2guitar
epochs: 1000
eval_steps: 50
learning_rate: 1.0e-4
min_learning_rate: 1.0e-4
output_dir: runs/pop2guitar-full
optimizer: adafactor
warmup_steps: 0
max_grad_norm: 0
batch_size: 8
seed: 3407
