# Greek songs to guitar: Greek piano covers first, then guitar covers (section 6.3 of the cover thesis, but by LoRA).
name: greek2guitar-lora
card: ../model_cards/greek2guitar.md
model_type: pop2piano
model: sweetcocoa/pop2piano
stages:
  - dataset: data/greeksong2piano
    strategy: lora
    epochs: 500
    learning_rate: 1.0e-3
    min_learning_rate: 1.0e-3
  - dataset: data/pop2guitar
    strategy: lora
    epochs: 1000
    eval_steps: 50
    learning_rate: 1.0e-3
    min_learning_rate: 1.0e-3
output_dir: runs/greek2guitar-lora
optimizer: adafactor
warmup_steps: 0
max_grad_norm: 0
batch_size: 8
seed: 3407
