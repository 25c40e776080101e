from hf_covers.spaces import compare_page, serve

demo = compare_page()

if __name__ == "__main__":
    serve(demo)
