/* The file formats, and which of them this build has. */
#ifndef TL_CODEC_TABLE_H
#define TL_CODEC_TABLE_H

#include "codec/driver.h"

enum { TL_SIGNATURE_BYTES = 256 };

struct tl_codec {
    tl_file_format_info info;
    const char *kind_of; /* the format of which an extension asks for one kind, or NULL */
    bool (*matches)(tl_bytes start);
    const tl_read_driver *reader;
    const tl_write_driver *writer;
};

/* The format of a file that starts with these TL_SIGNATURE_BYTES, or fewer; NULL if none. */
const tl_codec *tl_codec_recognise(tl_bytes start);

#endif
