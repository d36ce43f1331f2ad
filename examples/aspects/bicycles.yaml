# Model-written, for trying `report --aspects` on event_posts.csv.
价格: [涨价, 价格, 起步价, 月卡, 收费, 划算, 块]
车况: [刹车, 座椅, 车筐, 链条, 坏车, 新车]
停车: [停车, 还车, 调度费, 停放]
客服: [客服, 投诉, 退款, 退费]
回应: [道歉, 回应, 声明, 整改, 补偿]
