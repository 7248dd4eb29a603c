import opgate


@opgate.implementation("triple", name="numpy", device="cpu", arrays="numpy", library=True)
def triple(x, out, factor):
    out[...] = x * factor
