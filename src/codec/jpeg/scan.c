#include "codec/jpeg/scan.h"

#include <string.h>

static bool has_tables(const struct jpeg_decompress_struct *jpeg, const jpeg_component_info *info) {
    const unsigned steps = (unsigned)info->quant_tbl_no, dc = (unsigned)info->dc_tbl_no,
                   ac = (unsigned)info->ac_tbl_no;
    return steps < NUM_QUANT_TBLS && jpeg->quant_tbl_ptrs[steps] && dc < NUM_HUFF_TBLS &&
           jpeg->dc_huff_tbl_ptrs[dc] && ac < NUM_HUFF_TBLS && jpeg->ac_huff_tbl_ptrs[ac];
}

const char *tl_jpeg_scan_obstacle(const struct jpeg_decompress_struct *jpeg) {
    if (jpeg->progressive_mode)
        return "it is progressive";
    /* A lossless scan has other bounds too. */
    if (jpeg->arith_code || jpeg->data_precision != 8 || jpeg->Ss || jpeg->Se != DCTSIZE2 - 1 ||
        jpeg->Ah || jpeg->Al)
        return "it is not of the baseline kind";
    if (jpeg->jpeg_color_space != JCS_YCbCr && jpeg->jpeg_color_space != JCS_GRAYSCALE)
        return "it is neither grey nor YCbCr";
    if (jpeg->comps_in_scan != jpeg->num_components)
        return "it has several scans";
    for (int c = 0; c < jpeg->num_components; c++) {
        const jpeg_component_info *info = &jpeg->comp_info[c];
        const int most = jpeg->num_components == 1 ? MAX_SAMP_FACTOR : c ? 1 : 2;
        if (info->h_samp_factor > most || info->v_samp_factor > most ||
            jpeg->cur_comp_info[c] != info)
            return "its components lie in a rare way";
        if (!has_tables(jpeg, info))
            return "it lacks a table";
    }
    return NULL;
}

void tl_jpeg_describe_scan(const struct jpeg_decompress_struct *jpeg, tl_jpeg_scan *scan) {
    const bool is_grey = jpeg->num_components == 1; /* whose sampling factors mean nothing */
    *scan = (tl_jpeg_scan){.width = (int)jpeg->image_width,
                           .height = (int)jpeg->image_height,
                           .components = jpeg->num_components,
                           .across = is_grey ? 1 : jpeg->comp_info->h_samp_factor,
                           .down = is_grey ? 1 : jpeg->comp_info->v_samp_factor,
                           .restart_interval = (int)jpeg->restart_interval};
    for (int c = 0; c < scan->components; c++) {
        const JQUANT_TBL *steps = jpeg->quant_tbl_ptrs[jpeg->comp_info[c].quant_tbl_no];
        memcpy(scan->quantizers[c], steps->quantval, sizeof *scan->quantizers);
        for (int is_ac = 0; is_ac < 2; is_ac++) {
            const JHUFF_TBL *given = is_ac ? jpeg->ac_huff_tbl_ptrs[jpeg->comp_info[c].ac_tbl_no]
                                           : jpeg->dc_huff_tbl_ptrs[jpeg->comp_info[c].dc_tbl_no];
            tl_huffman_table *table = &scan->tables[c][is_ac];
            memcpy(table->counts, given->bits + 1, sizeof table->counts);
            memcpy(table->symbols, given->huffval, sizeof table->symbols);
        }
    }
}
