def quick_check(game): pass
