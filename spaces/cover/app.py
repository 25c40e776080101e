from hf_covers.spaces import cover_page, serve

demo = cover_page()

if __name__ == "__main__":
    serve(demo)
