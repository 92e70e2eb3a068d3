#include "support/filter_cases.h"

#include "base/numbers.h"

#define ONES_9 "1 1 1 1 1 1 1 1 1"
#define ONES_3X9 ONES_9 ";" ONES_9 ";" ONES_9
#define ONES_9X9 ONES_3X9 ";" ONES_3X9 ";" ONES_3X9
#define ONES_33 ONES_9 " " ONES_9 " " ONES_9 " 1 1 1 1 1 1"
#define ONES_35 ONES_33 " 1 1"
#define SLOPE_7 "1 -2 3 -4 5 -6 7;0 1 0 9 0 2 0;-128 0 0 127 0 0 3"

static const filter_case CASES[] = {
    {"rgb:unorm8", "--gray=average --convolve lowpass5 --convolve highpass5"},
    {"rgba:unorm8", "--convolve emboss,edge=blank --gray --convolve sobel-x,edge=clamp,offset=128"},
    {"graya:unorm16", "--convolve '" SLOPE_7 "',edge=wrap"},
    {"rgb:unorm8", "--blur 2"},
    {"graya:unorm8", "--blur 14,edge=zero"},
    {"rgb:unorm8", "--box-blur 5"},
    {"gray:unorm8", "--threshold sauvola,window=601"},
    {"graya:float", "--box-blur 8,edge=clamp"},
    {"rgb:unorm8", "--threshold otsu"},
    {"gray:float", "--threshold otsu"},
    {"rgb:unorm8", "--rotate 45,fill=teal"},
    {"graya:unorm8", "--affine 0.2:0.05:3:0:0.15:1,edge=mirror,filter=bilinear"},

    /* Chains: each class of mask and of divisor, and each edge in each place. */
    {"rgb:unorm8", "--convolve lowpass5,edge=wrap --convolve laplacian,edge=zero,offset=7"},
    {"bgra:unorm8", "--convolve '" ONES_9X9 "' --convolve '" ONES_9X9 "',edge=blank"},
    {"gray:unorm8", "--convolve '" SLOPE_7 "',divisor=273 --convolve emboss --convolve '1 2 1'"},
    {"gray:unorm8", "--convolve '100 100 100;100 127 100;100 100 100',divisor=4096"},
    {"gray:unorm8",
     "--convolve '1;2;5',edge=zero --threshold 100 --convolve lowpass5 --convert rgb"},
    {"rgb:float", "--convert :unorm8 --convolve highpass5,edge=clamp --convert :half"},
    {"gray:sint8", "--convolve sobel-y,edge=zero --convolve lowpass5,edge=blank"},
    {"a:unorm8", "--convolve lowpass5"},
    /* Other stencils. */
    {"rgb:unorm8", "--convolve '1 300 1;0 5 0;2 2 2',edge=blank"},
    {"rgb:unorm16", "--convolve '100000 -7 3;5 900000 1;1 1 1',edge=zero"},
    {"rgba:unorm8", "--convolve '0.5 0.25 -0.125',offset=3"},
    {"rgb:float", "--convolve '" ONES_9X9 "',edge=zero"},
    {"rgba:unorm16", "--convolve '" ONES_35 ";2 " ONES_33 " -9;" ONES_35 "',edge=wrap"},
    /* Blurs on the chip, and in two launches. */
    {"gray:unorm8", "--blur 0.6,edge=zero"},
    {"rgba:unorm8", "--sharpen 1.5,amount=2,edge=blank"},
    {"rgba:unorm8", "--blur 3,edge=wrap"},
    {"rgb:unorm8", "--gray --blur 8,edge=clamp --threshold 128"},
    {"rgb:unorm16", "--sharpen 2,threshold=300"},
    {"rgba:float", "--blur 1"},
    {"rgb:unorm8", "--blur 10.5,edge=zero"},
    {"rgba:unorm8", "--sharpen 10.5"},
    {"rgba:unorm16", "--sharpen 30,edge=blank"},
    {"rgb:float", "--blur 100,edge=wrap"},
    /* On tensor cores: each form, pixel and edge, with few and many slabs. */
    {"rgb:unorm8", "--box-blur 2"},
    {"gray:unorm8", "--box-blur 32,edge=wrap"},
    {"rgbx:unorm8", "--box-blur 9,edge=clamp"},
    {"rgb:unorm8", "--blur 0.1,edge=wrap"},
    {"rgb:unorm8", "--blur 5,edge=zero"},
    {"rgb:unorm8", "--sharpen 1"},
    {"rgba:unorm8", "--sharpen 3,amount=3,edge=clamp"},
    {"graya:unorm8", "--sharpen 6,edge=wrap"},
    {"rgba:unorm8", "--box-blur 3"},
    {"graya:unorm8", "--box-blur 24,edge=zero"},
    {"rgb:float", "--convert :unorm8 --box-blur 13,edge=wrap --normalize imagenet"},
    /* Sums over a square. */
    {"gray:unorm8", "--box-blur 1,edge=zero"},
    {"rgba:unorm8", "--box-blur 12,edge=blank"},
    {"rgba:unorm16", "--box-blur 7,edge=wrap"},
    {"rgb:unorm8", "--box-blur 256,edge=clamp"},
    {"rgb:unorm8", "--box-blur 257,edge=zero"},
    {"rgba:unorm8", "--box-blur 2000"},
    {"rgb:float", "--box-blur 70,edge=zero"},
    {"rgba:float", "--box-blur 600"},
    {"rgb:half", "--box-blur 2,edge=wrap"},
    {"gray:float", "--box-blur 11,edge=wrap"},
    {"rgb:unorm8", "--threshold sauvola"},
    {"graya:unorm8", "--threshold sauvola,window=301,invert=yes"},
    {"gray:float", "--threshold sauvola,window=15"},
    {"graya:unorm16", "--threshold sauvola,window=4001"},
    {"graya:unorm16", "--threshold otsu"},
    /* Transposes: each size of block, each flip, and a part of the source. */
    {"rgb:unorm8", "--rotate 90"},
    {"gray:unorm8", "--rotate 270"},
    {"graya:unorm8", "--affine 0:1:0:1:0:0,size=21x100"},
    {"rgba:unorm8", "--rotate 90 --crop 70x70,fill=red"},
    {"rgb:unorm16", "--rotate 270,canvas=same,filter=nearest"},
    {"rgb:float", "--rotate 90"},
    /* Other warps, staged and not. */
    {"rgb:unorm8", "--rotate 90 --gray"},
    {"rgb:unorm8", "--rotate 30,filter=nearest,edge=mirror"},
    {"gray:unorm8", "--rotate -1.5,edge=clamp,filter=bilinear"},
    {"rgbx:unorm8", "--rotate 200,filter=lanczos3,canvas=same"},
    {"rgba:unorm8", "--rotate 17"},
    {"rgb:unorm16", "--rotate 100,filter=lanczos3,edge=mirror"},
    {"rgba:float", "--rotate 270"},
    {"gray:float", "--affine 3:0.5:-20:-0.25:2:5,filter=bilinear"},
    {"rgb:unorm8", "--affine 0.1:0:0:0.02:0.1:0,edge=mirror"},
    {"rgb:half", "--affine 0.3:0:0:0:0.3:0,filter=nearest"},
};

const filter_case *filter_case_at(size_t index) {
    return index < TL_COUNT(CASES) ? &CASES[index] : NULL;
}
