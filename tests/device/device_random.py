"""Random routines in which kernels and host code share a few arrays, under every kind of jump."""

from random import Random

ARRAYS = "abcde"
CALLEES = """
subroutine peek(x)
  integer :: x(n)
  print *, x(3), e(2)
end subroutine
subroutine poke(x)
  integer :: x(n)
  x(2) = x(4) + 1
end subroutine
subroutine reset(x)
  integer :: x(n)
  x = 8
end subroutine
subroutine offloads(x)
  integer :: x(n), i
  do i = 2, n
    x(i) = x(i) + 1
  end do
end subroutine
"""


def kernel(rng, x, y):
    bounds, body = rng.choice(
        [
            ("1, n", f"{x}(i) = mod({y}(i) + s + i, 89)"),
            ("1, n", f"{x}(i) = i + t1"),
            ("2, n", f"{x}(i) = mod({y}(i - 1)*3, 83)"),
            ("1, n", f"if (mod({y}(i), 2) == 0) {x}(i) = i"),
            ("1, n", f"{x}(i) = mod({x}(i) + {y}(i), 79)"),
            ("1, n", f"s = s + mod({y}(i), 3)"),
            ("2, n - 1", f"{x}(i) = i + s"),
            ("2, n - 1", f"{x}(i) = mod({y}(i), 73)"),
            ("1, mod(t1, 3)", f"s = mod({y}(i), 5); {x}(i) = s"),
            ("1, n", f"{x}(1 + mod({y}(i), 2)) = {x}(1 + mod({y}(i), 2)) + 1"),
            ("1, n", f"{x}(1) = i; {y}(i) = mod({x}(1) + {x}(2), 67)"),
        ]
    )
    return [f"do i = {bounds}", body, "end do"]


def host(rng, x, y):
    return rng.choice(
        [
            f"print *, {x}",
            f"{x}(1) = {y}(n)",
            f"write (*, *) {x}(2), {y}(3:4)",
            f"{x}(2:3) = {y}(4:5) + {x}(1)",
            f"{x}(n:1:-2) = {y}(1 + mod(s, 3))",
            f"s = 1 + mod(s, 3); {x}(s) = {y}(s + 1)",
            f"if (mod(s + t1, 2) == 0) {rng.choice([f'print *, {x}', f's = mod({x}(2), 5)'])}",
            f"if (s > 2) {x}(2) = {y}(3)",
            f"{x} = 5",
            f"{x}(:) = {y}",
            f"s = mod(s + {x}(2), 11)",
            "s = mod(s + 1, 7)",
            f"if (mod(s, 2) == 0) {x} = 2",
            f"do k = 2, n; {x}(k) = mod({x}(k - 1) + {y}(k), 71); end do",
            f"call {rng.choice(['peek', 'poke', 'reset', 'offloads'])}({rng.choice('abcd')})",
        ]
    )


def block(rng, depth, in_loop):
    lines = []
    for _ in range(rng.randint(1, 5)):
        x, y = rng.sample(ARRAYS, 2)
        test = rng.choice([f"mod({x}(3), 2) == 0", "mod(s, 2) == 0", "mod(t1 + t2, 2) == 0"])
        kind, counter = rng.random(), f"t{depth + 1}"
        if kind < 0.36:
            lines += kernel(rng, x, y)
        elif kind < 0.62 or depth == 3:
            lines.append(host(rng, x, y))
        elif kind < 0.74:
            lines += [f"if ({test}) then", *block(rng, depth + 1, in_loop)]
            for arm in rng.choice([[], ["else"], [f"else if ({y}(2) > 9) then", "else"]]):
                lines += [arm, *block(rng, depth + 1, in_loop)]
            lines.append("end if")
        elif kind < 0.85:
            head = f"do {counter} = 1, {rng.choice(['3', 'mod(s, 3)'])}"
            lines += [head, "print *, 0", *block(rng, depth + 1, True), "end do"]
        elif kind < 0.9:
            lines += [f"{counter} = 0", f"do while ({counter} < 2 + mod({x}(2), 2))"]
            lines += [f"{counter} = {counter} + 1", *block(rng, depth + 1, True), "end do"]
        elif in_loop and kind < 0.985:
            lines.append(f"if ({test}) {rng.choice(['exit', 'cycle'])}")
        elif rng.random() < 0.3:
            lines.append(f"if ({test}) {rng.choice(['return', 'go to 9'])}")
    return lines


def module(name, seeds):
    lines = [f"module {name}", "integer, parameter :: n = 6", "integer :: e(n) = 4", "contains"]
    for seed in seeds:
        rng = Random(seed)
        lines += [f"subroutine case_{seed}", "integer :: d(n) = 1", f"call body_{seed}(d)"]
        lines += ["print *, d, e", "end subroutine", f"subroutine body_{seed}(d)"]
        lines += ["integer :: a(n), b(n), c(n), d(n), i, k, s, t1, t2, t3"]
        lines += ["a = 1; b = 2; c = 3; s = 1; t1 = 0; t2 = 0"]
        lines += block(rng, 0, False) + block(rng, 0, False)
        lines += [f"9 print *, s, {rng.choice('abc')}", "end subroutine"]
    return "\n".join([*lines, CALLEES, "end module", ""])
