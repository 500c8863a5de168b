from prepare.plan import Array, Call

from .support import Cases, Random, convolve, depthwise, normal, patches, softmax


def classify(random: Random) -> Cases:
    image, bias = normal(random, 1, 16, 16, 3, scale=2), normal(random, 8)
    shapes = [
        (3, 3, 3, 8),
        (1, 1, 8, 24),
        (3, 3, 1, 24),
        (1, 1, 24, 8),
        (3, 3, 1, 8),
        (1, 1, 8, 16),
    ]
    stem, *layers = (normal(random, *shape, scale=0.3) for shape in shapes)
    expand, filter_, project, shrink, mix = layers
    classifier = normal(random, 16, 10, scale=0.02)

    a = relu6(convolve(patches(image, (3, 3), (2, 2), ((0, 1), (0, 1))), stem) + bias)
    wide = patches(relu6(a @ expand[0, 0]), (3, 3), padding=((1, 1), (1, 1)))
    b = a + relu6(depthwise(wide, filter_)) @ project[0, 0]
    small = relu6(depthwise(patches(b, (3, 3), (2, 2), ((0, 1), (0, 1))), shrink))
    probabilities = softmax(relu6(small @ mix[0, 0]).sum((1, 2)) @ classifier)
    yield Call("classify", [image, stem, bias, *layers, classifier], [probabilities])


def relu6(x: Array) -> Array:
    return x.clip(0, 6)
