from hf_covers.spaces import restyle_page, serve

demo = restyle_page()

if __name__ == "__main__":
    serve(demo)
