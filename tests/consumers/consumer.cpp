/* Uses Trilobe from C++: halves a row of four pixels, and writes it as PNG to memory. */
#include <trilobe/trilobe.h>

#include <array>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

namespace {

template <typename Handle> using owned = std::unique_ptr<Handle, void (*)(Handle *)>;

void need(tl_status status) {
    if (status != TL_OK)
        throw std::runtime_error(tl_error_message());
}

template <typename Handle, typename Make, typename... Arguments>
owned<Handle> create(Make make, void (*free)(Handle *), Arguments... arguments) {
    Handle *handle = nullptr;
    need(make(arguments..., &handle));
    return {handle, free};
}

template <size_t Width> owned<tl_image> wrap(std::array<uint8_t, Width> &row) {
    tl_image_desc desc{};
    desc.struct_size = sizeof desc;
    desc.format = TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8);
    desc.width = Width;
    desc.height = 1;
    return create(tl_image_wrap, tl_image_free, &desc, row.data());
}

std::string as_png(tl_context *context, const tl_image *image) {
    const auto source = create(tl_source_from_image, tl_source_free, image);
    const auto sink = create(tl_sink_to_memory, tl_sink_free);
    need(tl_sink_set(sink.get(), "format", "png"));
    need(tl_run(context, nullptr, source.get(), sink.get(), nullptr));
    void *bytes = nullptr;
    size_t size = 0;
    need(tl_sink_take_bytes(sink.get(), &bytes, &size));
    const owned<void> owner(bytes, tl_free);
    return {static_cast<const char *>(bytes), size};
}

} // namespace

int main() try {
    std::array<uint8_t, 4> wide{{10, 30, 100, 200}};
    std::array<uint8_t, 2> narrow{};
    const auto context = create(tl_context_create, tl_context_free, nullptr);
    const auto from = wrap(wide), to = wrap(narrow);
    need(tl_resize(context.get(), from.get(), to.get(), TL_FILTER_BOX));
    std::cout << +narrow[0] << ' ' << +narrow[1] << ' '
              << as_png(context.get(), to.get()).substr(1, 3) << '\n';
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
