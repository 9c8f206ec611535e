// Runs the sections named in argv, or all of them, and prints tab-separated rows.
#include <algorithm>
#include <exception>
#include <format>
#include <string_view>
#include <vector>

#include "fatal_error.h"
#include "report.h"
#include "sections.h"

namespace {

struct Section {
    std::string_view name;
    void (*run)();
};

constexpr Section kSections[] = {
    {"inline", CompareInlineCalls},      {"mulfold", CompareInlineMulfoldCalls},
    {"batch", CompareCachedBatches},     {"dram", CompareDramLookups},
    {"build", CompareLargeBuilds},       {"single", CompareSingleKeyCalls},
    {"strings", CompareStringKeys},      {"counting", CompareCounting},
    {"threads", CompareThreadCounts},    {"cliffs", ScanParameters},
    {"parquet", CompareParquet},         {"others", CompareAlternatives},
    {"columns", CompareColumns},         {"column-scan", ScanColumns},
    {"select", CompareSelectionVectors}, {"rocksdb", CompareRocksdbRibbon},
};

} // namespace

int main(int argc, char **argv) try {
    const std::vector<std::string_view> selected_names(argv + 1, argv + argc);
    for (const std::string_view name : selected_names) {
        if (!std::ranges::contains(kSections, name, &Section::name))
            ExitWithError(std::format("unknown section '{}'", name));
    }
    PrintHeader();
    for (const Section &section : kSections) {
        if (selected_names.empty() || std::ranges::contains(selected_names, section.name))
            section.run();
    }
} catch (const std::exception &exception) {
    ExitWithError(exception.what());
}
