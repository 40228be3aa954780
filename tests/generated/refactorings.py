def rename(rewriter):
    return rewriter.project


def signature(rewriter):
    return rewriter.project
