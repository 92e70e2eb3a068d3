/* Any bytes are accepted as XMP, as Photoshop's resources and as a profile. */
#include "fuzz.h"

#include "codec/metadata.h"
#include "codec/metadata/photoshop.h"
#include "image/profile.h"

static void fit(tl_metadata metadata, const char *format, size_t choice) {
    tl_page page = {.shape = {.width = 64, .height = 48}, .metadata = metadata};
    const tl_changes changes = {.source = {.width = 128, .height = 96},
                                .to_source = {{2, 0, (double)(choice % 2)}, {0, 2, 0}},
                                .was_turned = choice % 3 == 0,
                                .changed_colours = choice % 5 == 0};
    tl_arena arena = {0};
    tl_text resources = {0};
    const char *lost = NULL;
    REQUIRE(tl_metadata_fit(&page, &changes, tl_codec_find(format), false, &arena, &lost) == TL_OK);
    tl_photoshop_join(&page.metadata, &resources);
    tl_free(resources.data);
    tl_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const tl_bytes all = {data, size}, half = {data + size / 2, size - size / 2};
    fit((tl_metadata){.xmp = all, .photoshop = all, .dpi_x = 72, .dpi_y = 72}, "jpeg", size);
    fit((tl_metadata){.xmp = all, .xmp_extension = half, .photoshop = all, .orientation = 6}, "png",
        size);
    const tl_colour_space space = tl_profile_hdr_space(all);
    REQUIRE(!space.is_stated || tl_colour_space_light(&space, 0.5) >= 0);
    return 0;
}
