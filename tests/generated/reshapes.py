def reshape(rewriter):
    return rewriter.project
