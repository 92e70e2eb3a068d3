#include "options.h"

#include "text.h"

const subcommand SUBCOMMANDS[SUBCOMMAND_COUNT] = {
    [RUN] = {NULL, "INPUT... -o OUTPUT [STEP...]", NULL, 0, SIZE_MAX, true, run_files},
    [DEVICES] = {"devices", "",
                 "List the CPU and every CUDA and OpenCL device, or why a back end is absent.", 0,
                 0, false, show_devices},
    [FORMATS] = {"formats", "[--device D]",
                 "List the file formats and pixel formats, and those that the device has as native "
                 "image objects.",
                 0, 0, false, show_formats},
    [INFO] = {"info", "FILE...",
              "Print size, pixel format, pages, orientation and profile, without decoding pixels.",
              1, SIZE_MAX, false, show_info},
    [COMPARE] = {"compare", "A B [--diff OUT]",
                 "Print the largest difference, the share of samples that differ, and PSNR. Exit "
                 "with 0 if they are equal, 1 if they differ and 2 for trouble.",
                 2, 2, false, compare_files},
    [BENCH] = {"bench", "INPUT STEP...",
               "Time the steps alone, on pixels that are already on the device, beside a copy of "
               "the same bytes.",
               1, 1, true, bench_steps},
};

enum {
    RUNS = 1 << RUN,
    COMPUTES = RUNS | 1 << BENCH,
    READS = COMPUTES | 1 << INFO | 1 << COMPARE,
    ALL = (1 << SUBCOMMAND_COUNT) - 1
};

const option OPTIONS[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {.heading = "Writing",
                       .name = "output",
                       .letter = 'o',
                       .value = "OUTPUT",
                       .help = "A file, - for standard output, a folder, or a name that holds "
                               "{name}, {ext} or {page}.",
                       .subcommands = RUNS},
    [OPTION_FORMAT] = {.name = "format",
                       .value = "NAME",
                       .help = "The file format, where the extension does not say.",
                       .subcommands = RUNS | 1 << COMPARE,
                       .sink_key = "format"},
    [OPTION_QUALITY] = {.name = "quality",
                        .value = "Q",
                        .help = "Of a lossy format, from 1 to 100. Default: 85, and 60 for AVIF.",
                        .subcommands = RUNS,
                        .sink_key = "quality"},
    [OPTION_PROGRESSIVE] =
        {.name = "progressive",
         .help = "Write JPEG that shows coarsely while it loads, and is often smaller.",
         .subcommands = RUNS,
         .sink_key = "progressive",
         .flag_value = "yes"},
    [OPTION_LOSSLESS] = {.name = "lossless",
                         .help = "Keep every pixel, in a format that has the choice.",
                         .subcommands = RUNS,
                         .sink_key = "lossless",
                         .flag_value = "yes"},
    [OPTION_METADATA] =
        {.name = "metadata",
         .value = "all|public|color|none",
         .help =
             "Keep all; all but location and other private data; only the profile; or nothing, "
             "converting to sRGB. Default: public, but color with --thumbnail, and all in place.",
         .subcommands = RUNS,
         .sink_key = "metadata"},
    [OPTION_DPI] = {.name = "dpi",
                    .value = "N",
                    .help = "The resolution to record. Pixels do not change.",
                    .subcommands = RUNS,
                    .sink_key = "dpi"},
    [OPTION_IN_PLACE] =
        {.name = "in-place",
         .help = "Let a file replace itself, if it loses nothing that was not asked for.",
         .subcommands = RUNS},
    [OPTION_ALLOW_LOSS] = {.name = "allow-loss",
                           .help = "In place, accept losing pages, bands, depth or metadata.",
                           .subcommands = RUNS,
                           .sink_key = "allow-loss",
                           .flag_value = "yes"},
    [OPTION_OVERWRITE] =
        {.name = "overwrite",
         .help = "Let a folder or a name with fields replace files that lie beside the inputs.",
         .subcommands = RUNS},
    [OPTION_DIFF] = {.name = "diff",
                     .value = "OUT",
                     .help = "Write the differences as an image.",
                     .subcommands = 1 << COMPARE},
    [OPTION_PAGE] = {.heading = "Reading",
                     .name = "page",
                     .value = "N|all",
                     .help = "Which page or animation frame, from 0. Default: all where the output "
                             "keeps them, else the first.",
                     .subcommands = READS,
                     .source_key = "page"},
    [OPTION_NO_AUTO_ORIENT] = {.name = "no-auto-orient",
                               .help = "Leave the pixels as stored, whatever EXIF's orientation.",
                               .subcommands = READS,
                               .source_key = "auto-orient",
                               .flag_value = "no"},
    [OPTION_RAW] = {.name = "raw",
                    .value = "WxH,pixel=FORMAT[,stride=BYTES][,alpha=premultiplied]",
                    .help = "The input is bare pixels, or video frames: pixel=nv12, nv21, i420, "
                            "yuyv, uyvy or p010. An output named .raw is written that way.",
                    .subcommands = READS,
                    .source_key = "raw"},
    [OPTION_YUV] = {.name = "yuv",
                    .value = "matrix=M,range=R,siting=S",
                    .help = "How video frames become RGB: bt601|bt709|bt2020, limited|full, "
                            "left|center. --raw takes these keys too.",
                    .subcommands = READS,
                    .source_key = "yuv"},
    [OPTION_LAYOUT] = {.name = "layout",
                       .value = "hwc|chw|nhw",
                       .help = "The axes of an .npy file, read or written.",
                       .subcommands = READS,
                       .source_key = "layout",
                       .sink_key = "layout"},
    [OPTION_ORDER] = {.name = "order",
                      .value = "ORDER",
                      .help = "What an .npy file's channels are, such as bgr or rgba; or data, to "
                              "filter all of any file's alike.",
                      .subcommands = READS,
                      .source_key = "order"},
    [OPTION_PALETTE] = {.name = "palette",
                        .value = "colours|indices",
                        .help = "Read a palette image as its colours, or its indices as labels.",
                        .subcommands = READS,
                        .source_key = "palette"},
    [OPTION_MAX_PIXELS] = {.name = "max-pixels",
                           .value = "N",
                           .help = "The most pixels in a page or an image between steps; all pages "
                                   "may have 16 times as many. Default: 1073741824.",
                           .subcommands = READS},
    [OPTION_FILES_FROM] = {.heading = "Batches",
                           .name = "files-from",
                           .value = "FILE",
                           .help = "Take inputs from a list, one a line; - is standard input.",
                           .subcommands = RUNS},
    [OPTION_SKIP_EXISTING] = {.name = "skip-existing",
                              .help = "Pass over an input whose output exists.",
                              .subcommands = RUNS,
                              .sink_key = "skip-existing",
                              .flag_value = "yes"},
    [OPTION_SHARD] = {.name = "shard",
                      .value = "I/N",
                      .help = "Take only share I, from 0, of N shares of the inputs.",
                      .subcommands = RUNS},
    [OPTION_DEVICE] = {.heading = "Devices",
                       .name = "device",
                       .value = "auto|cpu|cuda[:N]|opencl[:N]",
                       .help = "A named device is used or the run fails. Default: $TRILOBE_DEVICE, "
                               "else auto, which takes a GPU only where that is faster.",
                       .subcommands = COMPUTES | 1 << FORMATS},
    [OPTION_THREADS] = {.name = "threads",
                        .value = "N",
                        .help = "Default: the CPUs this process may use.",
                        .subcommands = COMPUTES | 1 << COMPARE},
    [OPTION_DECODE] = {.name = "decode",
                       .value = "auto|cpu|gpu",
                       .help = "Where JPEG is decoded; auto takes the GPU that runs the steps.",
                       .subcommands = COMPUTES,
                       .source_key = "decode"},
    [OPTION_NO_FUSE] = {.name = "no-fuse",
                        .help = "Run each step by itself: the same bytes, more slowly.",
                        .subcommands = COMPUTES},
    [OPTION_EXPLAIN] = {.heading = "Reports",
                        .name = "explain",
                        .help = "Print the plan and write nothing.",
                        .subcommands = RUNS},
    [OPTION_TIMINGS] = {.name = "timings",
                        .help = "Print each stage's time and bytes to standard error.",
                        .subcommands = RUNS},
    [OPTION_JSON] = {.name = "json", .help = "Print the results as JSON.", .subcommands = ALL},
    [OPTION_HELP] = {.name = "help",
                     .letter = 'h',
                     .help = "Print help; with a step's name after it, that step's keys.",
                     .subcommands = ALL},
    [OPTION_VERSION] = {.name = "version", .help = "Print the version.", .subcommands = ALL},
};

int find_subcommand(const char *name) {
    for (int id = RUN + 1; id < SUBCOMMAND_COUNT; id++)
        if (same_name(name, SUBCOMMANDS[id].name))
            return id;
    return -1;
}

int find_option(const char *name) {
    for (int id = 0; id < OPTION_COUNT; id++)
        if (same_name(name, OPTIONS[id].name))
            return id;
    return -1;
}

int find_step(const char *name) {
    for (size_t index = 0; tl_step_at(index); index++)
        if (same_name(name, tl_step_at(index)->name))
            return (int)index;
    return -1;
}
