"""What every rewrite needs: names, declarations, imports, layout, the diff and the disk."""
