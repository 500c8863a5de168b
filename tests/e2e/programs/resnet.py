from prepare.plan import Array, Call

from .support import Cases, Random, convolve, normal, patches, relu, softmax


def classify(random: Random) -> Cases:
    image = normal(random, 2, 16, 16, 3)
    shapes = [
        (3, 3, 3, 8),
        (3, 3, 8, 8),
        (3, 3, 8, 8),
        (3, 3, 8, 16),
        (3, 3, 16, 16),
        (1, 1, 8, 16),
    ]
    layers = [normal(random, *shape, scale=0.15) for shape in shapes]
    stem, first, second, shrink, last, shortcut = layers
    classifier = normal(random, 16, 10, scale=0.01)

    a = relu(patches(same_size(image, stem), (2, 2), (2, 2)).max((4, 5)))
    b = relu(a + same_size(relu(same_size(a, first)), second))
    small = relu(convolve(patches(b, (3, 3), (2, 2), ((0, 1), (0, 1))), shrink))
    c = relu(same_size(small, last) + b[:, ::2, ::2] @ shortcut[0, 0])
    yield Call("classify", [image, *layers, classifier], [softmax(c.sum((1, 2)) @ classifier)])


def same_size(image: Array, weights: Array) -> Array:
    return convolve(patches(image, (3, 3), padding=((1, 1), (1, 1))), weights)
