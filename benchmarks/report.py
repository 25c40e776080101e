"""Print a benchmark's results as Markdown."""


def table(title, header, rows):
    print(f"### {title}\n")
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
