-- The short spelling: sys.compact(database, [table, [partition,]] type).
CALL sys.compact('shop', 'orders', 'RECLAIM');
