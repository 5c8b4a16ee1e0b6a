description: Both half reference kernels
include: [guidepost_1, guidepost_2]
