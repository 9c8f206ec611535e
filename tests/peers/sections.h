// The sections of the benchmark, by source file. Each function prints its rows.
#pragma once

// compare_boost.cc
void CompareCachedBatches();
void CompareDramLookups();
void CompareLargeBuilds();
void CompareSingleKeyCalls();
void CompareStringKeys();

// compare_inline.cc
void CompareInlineCalls();
void CompareInlineMulfoldCalls();

// compare_columns.cc
void CompareColumns();
void ScanColumns();
void CompareSelectionVectors();

// compare_alternatives.cc
void CompareParquet();
void CompareAlternatives();

void CompareCounting();      // compare_counting.cc
void CompareRocksdbRibbon(); // compare_rocksdb.cc
void CompareThreadCounts();  // compare_threads.cc
void ScanParameters();       // parameter_scan.cc
