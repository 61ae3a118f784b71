def quick_check(game): pass
def meets_chance(game): return False
