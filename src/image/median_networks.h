/* Medians of 3x3 and 5x5 windows whose columns are sorted, by comparisons alone (Kolte, Smith and
 * Su, 1999). It is written once for C, OpenCL C and CUDA. First define tl_rank, an unsigned type.
 */
#ifndef TL_IMAGE_MEDIAN_NETWORKS_H
#define TL_IMAGE_MEDIAN_NETWORKS_H

#define TL_LESSER(a, b) ((a) < (b) ? (a) : (b))
#define TL_GREATER(a, b) ((a) < (b) ? (b) : (a))
#define TL_ORDER(a, b)                                                                             \
    {                                                                                              \
        const tl_rank lesser = TL_LESSER(a, b);                                                    \
        (b) = TL_GREATER(a, b);                                                                    \
        (a) = lesser;                                                                              \
    }
/* A compiler drops the comparisons whose results are not used. */
#define TL_SORT3(a, b, c)                                                                          \
    {                                                                                              \
        TL_ORDER(a, b)                                                                             \
        TL_ORDER(b, c)                                                                             \
        TL_ORDER(a, b)                                                                             \
    }
#define TL_SORT5(a, b, c, d, e)                                                                    \
    {                                                                                              \
        TL_ORDER(a, b)                                                                             \
        TL_ORDER(d, e)                                                                             \
        TL_ORDER(c, e)                                                                             \
        TL_ORDER(c, d)                                                                             \
        TL_ORDER(b, e)                                                                             \
        TL_ORDER(a, d)                                                                             \
        TL_ORDER(a, c)                                                                             \
        TL_ORDER(b, d)                                                                             \
        TL_ORDER(b, c)                                                                             \
    }

/* These reorder w[row][column], and leave the median in its middle. */
#define TL_MEDIAN3(w)                                                                              \
    {                                                                                              \
        TL_SORT3((w)[0][0], (w)[0][1], (w)[0][2])                                                  \
        TL_SORT3((w)[1][0], (w)[1][1], (w)[1][2])                                                  \
        TL_SORT3((w)[2][0], (w)[2][1], (w)[2][2])                                                  \
        TL_SORT3((w)[0][2], (w)[1][1], (w)[2][0])                                                  \
    }
#define TL_SORT_ROW(r) TL_SORT5((r)[0], (r)[1], (r)[2], (r)[3], (r)[4])
#define TL_MEDIAN5(w)                                                                              \
    {                                                                                              \
        TL_SORT_ROW((w)[0])                                                                        \
        TL_SORT_ROW((w)[1])                                                                        \
        TL_SORT_ROW((w)[2])                                                                        \
        TL_SORT_ROW((w)[3])                                                                        \
        TL_SORT_ROW((w)[4])                                                                        \
        TL_ORDER((w)[0][3], (w)[1][2])                                                             \
        TL_ORDER((w)[1][2], (w)[2][1])                                                             \
        TL_ORDER((w)[2][1], (w)[3][0])                                                             \
        TL_ORDER((w)[3][2], (w)[4][1])                                                             \
        TL_ORDER((w)[2][3], (w)[3][2])                                                             \
        TL_ORDER((w)[1][4], (w)[2][3])                                                             \
        TL_SORT5((w)[0][4], (w)[1][3], (w)[2][2], (w)[3][1], (w)[4][0])                            \
        TL_SORT3((w)[3][0], (w)[2][2], (w)[1][4])                                                  \
    }

/* A float's bits as a number of the same order, and back. */
#define TL_RANK_OF_FLOAT(bits) ((bits) >> 31 ? ~(bits) : (bits) | 0x80000000u)
#define TL_FLOAT_OF_RANK(rank) ((rank) >> 31 ? (rank)&0x7FFFFFFFu : ~(rank))

#endif
